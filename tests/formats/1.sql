PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE assets (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "assets" VALUES('bb15c8e9c00dda','shop','fact','active',2,'{"id":"bb15c8e9c00dda","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Tables: orders (and maybe others)","origin":"mined","check":{"listing":{"place":{"role":"table","within":[]},"members":[{"name":"orders","standing":"used"}],"complete":false,"changes":0}},"support":2,"conflict":0,"faded":0,"witnesses":[2007306301,2192868349],"cues":[2498308989,660201478],"created_at":1798893979441456,"seen_at":1798893979513671}');
INSERT INTO "assets" VALUES('02cc4d98b73b34','shop','fact','active',2,'{"id":"02cc4d98b73b34","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Table orders has columns: id, total","origin":"mined","check":{"listing":{"place":{"role":"column","within":["orders"]},"members":[{"name":"id","standing":"listed"},{"name":"total","standing":"used"}],"complete":true,"changes":0,"source":{"call":"DESC orders"}}},"support":2,"conflict":0,"faded":0,"witnesses":[2007306301,2192868349],"cues":[2498308989,660201478],"created_at":1798893979441456,"seen_at":1798893979513671}');
INSERT INTO "assets" VALUES('f68831a0ba2cc1','shop','fact','active',2,'{"id":"f68831a0ba2cc1","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Table orders has no column price; total worked instead","origin":"mined","check":{"dead_end":{"place":{"role":"column","within":["orders"]},"name":"price","instead":"total"}},"support":2,"conflict":0,"faded":0,"witnesses":[2007306301,2192868349],"cues":[2498308989,660201478],"created_at":1798893979444701,"seen_at":1798893979513438}');
INSERT INTO "assets" VALUES('c289f79c30160f','shop','tip','active',2,'{"id":"c289f79c30160f","version":2,"kind":"tip","status":"active","scope":{"workspace":"shop"},"text":"When calling refund, call open_till first; otherwise it fails with \"invalid state: the till is closed\"","origin":"mined","check":{"recovery":{"tool":"refund","action":"refund","signature":"invalid state: the till is closed","remedy":{"first":"open_till"},"trials":[{"worked":true,"features":[{"has":"amount"},{"after":"DESC"},{"after":"SELECT"},{"after":"open_till"}]},{"worked":true,"features":[{"has":"amount"},{"after":"DESC"},{"after":"SELECT"},{"after":"open_till"}]}],"unremedied":[2,0]}},"support":2,"conflict":0,"faded":0,"witnesses":[2007306301,2192868349],"cues":[2498308989,660201478],"created_at":1798893979445397,"seen_at":1798893979514083}');
INSERT INTO "assets" VALUES('8a24ec7917b997','shop','fact','active',3,'{"id":"8a24ec7917b997","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Orders are shipped on Mondays","origin":"person","held":true,"support":0,"conflict":0,"faded":0,"created_at":1798893979569762,"seen_at":1798893979569762}');
INSERT INTO "assets" VALUES('ad6aa9f227a9fc','shop','skill','proposed',4,'{"id":"ad6aa9f227a9fc","version":1,"kind":"skill","status":"proposed","scope":{"workspace":"shop"},"text":"---\nname: refund\ndescription: When a buyer wants their money back\n---\n1. Call `open_till`.\n2. Call `refund`.","origin":"person","check":{"skill":{"name":"refund","description":"When a buyer wants their money back","terms":[2498308989,3077242718,892405541,1598605642],"steps":[{"number":1,"tool":"open_till","action":"open_till","is_required":true,"constants":[],"checkpoints":[],"lines":{"start":4,"end":5}},{"number":2,"tool":"refund","action":"refund","is_required":true,"constants":[],"checkpoints":[],"lines":{"start":5,"end":6}}]}},"held":true,"support":0,"conflict":0,"faded":0,"review":{"text":"34fdee127e0cc3829ac6822090490d45","sources":[],"outcome_unverified":false,"replaces":null,"breach":null,"recorded":{"result":"passed","tasks":2,"summary":"of 2 other recorded runs, 2 (2 succeeded, 0 failed) followed it"},"replayed":null,"replays":0,"decision":null},"created_at":1798893979606768,"seen_at":1798893979606768}');
CREATE TABLE calendar (day BIGINT PRIMARY KEY, lived BIGINT NOT NULL);
INSERT INTO "calendar" VALUES(1798848000000000,0);
CREATE TABLE denials (episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE, at BIGINT NOT NULL);
CREATE TABLE episodes (
    id TEXT PRIMARY KEY,
    task TEXT NOT NULL,
    workspace TEXT NOT NULL,
    user_name TEXT,
    account TEXT,
    ended_at BIGINT NOT NULL,
    body TEXT
);
INSERT INTO "episodes" VALUES('88ada64f1ff94c53ad3b9a60b70b0cd9','1','shop',NULL,NULL,1798893979445450,'{"id":"88ada64f1ff94c53ad3b9a60b70b0cd9","task":"1","scope":{"workspace":"shop"},"conversation":null,"mode":"agent","tools":[],"earlier_actions":[],"turns":[{"text":"Refund the orders","after_steps":0}],"steps":[{"tool":"sql","kind":"tool","args":{"query":"DESC orders"},"action":"DESC","effect":"reads","language":"sql","fingerprint":8114727599138841207,"output":"id, total","findings":[{"finding":"worked","places":[{"role":"table","within":[]}],"name":"orders"},{"finding":"listed","place":{"role":"column","within":["orders"]},"names":["id","total"],"complete":true,"others":false}],"after_steps":0,"verdict":"allow","at":1798893979441456},{"tool":"sql","kind":"tool","args":{"query":"SELECT price FROM orders"},"action":"SELECT","effect":"reads","language":"sql","fingerprint":9720733213379674882,"output":"no such column: price","failure":{"cause":"absent","signature":"no such column: ?"},"findings":[{"finding":"missing","place":{"role":"column","within":["orders"]},"name":"price"}],"after_steps":1,"verdict":"allow","at":1798893979444701},{"tool":"sql","kind":"tool","args":{"query":"SELECT total FROM orders"},"action":"SELECT","effect":"reads","language":"sql","fingerprint":4161412748518497147,"output":"9","findings":[{"finding":"worked","places":[{"role":"table","within":[]}],"name":"orders"},{"finding":"worked","places":[{"role":"column","within":["orders"]}],"name":"total"}],"after_steps":2,"verdict":"allow","at":1798893979444977},{"tool":"refund","kind":"tool","args":{"amount":9},"action":"refund","effect":"writes","language":"fields","fingerprint":3563964828421462492,"output":"invalid state: the till is closed","failure":{"cause":"absent","signature":"invalid state: the till is closed"},"after_steps":3,"verdict":"allow","at":1798893979445286},{"tool":"open_till","kind":"tool","args":{},"action":"open_till","effect":"writes","language":"fields","fingerprint":7129160627193939365,"output":"open","after_steps":4,"verdict":"allow","at":1798893979445340},{"tool":"refund","kind":"tool","args":{"amount":9},"action":"refund","effect":"writes","language":"fields","fingerprint":3563964828421462492,"output":"done","findings":[{"finding":"worked","places":[{"role":"parameter","within":["refund"]}],"name":"amount"}],"after_steps":5,"verdict":"allow","at":1798893979445397}],"shown":[],"injected_chars":0,"injected_tokens":0,"warnings":0,"holdout":1e-6,"held_out":false,"recorded":false,"score":1.0,"answer":null,"usage":null,"feedback":[{"task":"1","episode":null,"score":null,"comment":"Say the currency too","edited":null,"at":1798893979448607},{"task":"1","episode":null,"score":null,"comment":"Say the currency too","edited":null,"at":1798893979514497}],"started_at":1798893979435474,"ended_at":1798893979445450}');
INSERT INTO "episodes" VALUES('180c4e30af684829886af7aaa147f3a4','2','shop',NULL,NULL,1798893979514136,'{"id":"180c4e30af684829886af7aaa147f3a4","task":"2","scope":{"workspace":"shop"},"conversation":null,"mode":"agent","tools":[],"earlier_actions":[],"turns":[{"text":"Refund the orders","after_steps":0}],"steps":[{"tool":"sql","kind":"tool","args":{"query":"DESC orders"},"action":"DESC","effect":"reads","language":"sql","fingerprint":8114727599138841207,"output":"id, total","findings":[{"finding":"worked","places":[{"role":"table","within":[]}],"name":"orders"},{"finding":"listed","place":{"role":"column","within":["orders"]},"names":["id","total"],"complete":true,"others":false}],"after_steps":0,"verdict":"allow","at":1798893979510342},{"tool":"sql","kind":"tool","args":{"query":"SELECT price FROM orders"},"action":"SELECT","effect":"reads","language":"sql","fingerprint":9720733213379674882,"output":"no such column: price","failure":{"cause":"absent","signature":"no such column: ?"},"findings":[{"finding":"missing","place":{"role":"column","within":["orders"]},"name":"price"}],"after_steps":1,"verdict":"allow","note":"From experience: Table orders has columns: id, total.","at":1798893979513438},{"tool":"sql","kind":"tool","args":{"query":"SELECT total FROM orders"},"action":"SELECT","effect":"reads","language":"sql","fingerprint":4161412748518497147,"output":"9","findings":[{"finding":"worked","places":[{"role":"table","within":[]}],"name":"orders"},{"finding":"worked","places":[{"role":"column","within":["orders"]}],"name":"total"}],"after_steps":2,"verdict":"allow","at":1798893979513671},{"tool":"refund","kind":"tool","args":{"amount":9},"action":"refund","effect":"writes","language":"fields","fingerprint":3563964828421462492,"output":"invalid state: the till is closed","failure":{"cause":"absent","signature":"invalid state: the till is closed"},"after_steps":3,"verdict":"allow","at":1798893979513970},{"tool":"open_till","kind":"tool","args":{},"action":"open_till","effect":"writes","language":"fields","fingerprint":7129160627193939365,"output":"open","after_steps":4,"verdict":"allow","at":1798893979514026},{"tool":"refund","kind":"tool","args":{"amount":9},"action":"refund","effect":"writes","language":"fields","fingerprint":3563964828421462492,"output":"done","findings":[{"finding":"worked","places":[{"role":"parameter","within":["refund"]}],"name":"amount"}],"after_steps":5,"verdict":"allow","at":1798893979514083}],"shown":[{"id":"bb15c8e9c00dda","version":1},{"id":"02cc4d98b73b34","version":1}],"injected_chars":226,"injected_tokens":76,"warnings":0,"holdout":1e-6,"held_out":false,"recorded":false,"score":1.0,"answer":null,"usage":null,"started_at":1798893979500625,"ended_at":1798893979514136}');
CREATE TABLE escalations (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,
    task TEXT NOT NULL,
    workspace TEXT NOT NULL,
    user_name TEXT,
    account TEXT,
    at BIGINT NOT NULL,
    decided BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE evidence (
    asset TEXT NOT NULL,
    stance TEXT NOT NULL,
    at BIGINT NOT NULL,
    episode TEXT,
    body TEXT NOT NULL,
    PRIMARY KEY (asset, stance, at)
);
INSERT INTO "evidence" VALUES('bb15c8e9c00dda','supports',1798893979441456,'88ada64f1ff94c53ad3b9a60b70b0cd9','{"stance":"supports","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","excerpt":"sql {\"query\":\"DESC orders\"} → id, total","at":1798893979441456}');
INSERT INTO "evidence" VALUES('02cc4d98b73b34','supports',1798893979441456,'88ada64f1ff94c53ad3b9a60b70b0cd9','{"stance":"supports","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","excerpt":"sql {\"query\":\"DESC orders\"} → id, total","at":1798893979441456}');
INSERT INTO "evidence" VALUES('f68831a0ba2cc1','supports',1798893979444701,'88ada64f1ff94c53ad3b9a60b70b0cd9','{"stance":"supports","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","excerpt":"sql {\"query\":\"SELECT price FROM orders\"} → no such column: price","at":1798893979444701}');
INSERT INTO "evidence" VALUES('02cc4d98b73b34','supports',1798893979444977,'88ada64f1ff94c53ad3b9a60b70b0cd9','{"stance":"supports","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","excerpt":"sql {\"query\":\"SELECT total FROM orders\"} → 9","at":1798893979444977}');
INSERT INTO "evidence" VALUES('f68831a0ba2cc1','supports',1798893979444977,'88ada64f1ff94c53ad3b9a60b70b0cd9','{"stance":"supports","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","excerpt":"sql {\"query\":\"SELECT total FROM orders\"} → 9","at":1798893979444977}');
INSERT INTO "evidence" VALUES('c289f79c30160f','supports',1798893979445397,'88ada64f1ff94c53ad3b9a60b70b0cd9','{"stance":"supports","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","excerpt":"refund {\"amount\":9} → done","at":1798893979445397}');
INSERT INTO "evidence" VALUES('02cc4d98b73b34','supports',1798893979510342,'180c4e30af684829886af7aaa147f3a4','{"stance":"supports","episode":"180c4e30af684829886af7aaa147f3a4","excerpt":"sql {\"query\":\"DESC orders\"} → id, total","at":1798893979510342}');
INSERT INTO "evidence" VALUES('bb15c8e9c00dda','supports',1798893979510342,'180c4e30af684829886af7aaa147f3a4','{"stance":"supports","episode":"180c4e30af684829886af7aaa147f3a4","excerpt":"sql {\"query\":\"DESC orders\"} → id, total","at":1798893979510342}');
INSERT INTO "evidence" VALUES('f68831a0ba2cc1','supports',1798893979513438,'180c4e30af684829886af7aaa147f3a4','{"stance":"supports","episode":"180c4e30af684829886af7aaa147f3a4","excerpt":"sql {\"query\":\"SELECT price FROM orders\"} → no such column: price","at":1798893979513438}');
INSERT INTO "evidence" VALUES('c289f79c30160f','supports',1798893979514083,'180c4e30af684829886af7aaa147f3a4','{"stance":"supports","episode":"180c4e30af684829886af7aaa147f3a4","excerpt":"refund {\"amount\":9} → done","at":1798893979514083}');
CREATE TABLE figures (episode TEXT PRIMARY KEY, workspace TEXT NOT NULL, ended_at BIGINT NOT NULL, body TEXT NOT NULL);
INSERT INTO "figures" VALUES('180c4e30af684829886af7aaa147f3a4','shop',1798893979514136,'{"ended_at":1798893979514136,"witness":2192868349,"holdout":1,"held_out":false,"score":1.0,"calls":6,"failed_calls":2,"milliseconds":13,"usage":null,"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":76}}');
INSERT INTO "figures" VALUES('88ada64f1ff94c53ad3b9a60b70b0cd9','shop',1798893979445450,'{"ended_at":1798893979445450,"witness":2007306301,"holdout":1,"held_out":false,"score":1.0,"calls":6,"failed_calls":2,"milliseconds":9,"usage":null,"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":0}}');
CREATE TABLE forgotten (at BIGINT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('hash_key','9f2c0fc7-2140-46ad-83a1-48260bd3bb40');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('seq','4');
INSERT INTO "meta" VALUES('tasks_since_dream','2');
CREATE TABLE reflections (
    episode TEXT PRIMARY KEY REFERENCES episodes (id) ON DELETE CASCADE,
    topic BIGINT NOT NULL,
    urgency BIGINT NOT NULL,
    at BIGINT NOT NULL,
    due BIGINT,
    tries BIGINT NOT NULL
);
INSERT INTO "reflections" VALUES('88ada64f1ff94c53ad3b9a60b70b0cd9',507999493,6,1798893979525010,0,0);
INSERT INTO "reflections" VALUES('180c4e30af684829886af7aaa147f3a4',455206462,5,1798893979524906,0,0);
CREATE TABLE rejections (
    workspace TEXT NOT NULL,
    fingerprint BIGINT NOT NULL,
    episode TEXT NOT NULL,
    at BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    body TEXT,
    PRIMARY KEY (workspace, fingerprint)
);
INSERT INTO "rejections" VALUES('shop',3563964828421462492,'180c4e30af684829886af7aaa147f3a4',1798893979514136,2,NULL);
CREATE TABLE spending (
    day BIGINT NOT NULL,
    workspace TEXT NOT NULL,
    purpose TEXT NOT NULL,
    calls BIGINT NOT NULL,
    input_tokens BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    PRIMARY KEY (day, workspace, purpose)
);
CREATE TABLE tallies (
    level TEXT NOT NULL,
    workspace TEXT NOT NULL,
    key BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (level, workspace, key)
);
INSERT INTO "tallies" VALUES('day','shop',1798848000000000,'{"tasks":2,"sums":[[2,2],[2,12],[2,4],[2,22],[0,0],[0,0],[0,0]],"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":76}}');
INSERT INTO "tallies" VALUES('bank day','',1798848000000000,'{"tasks":2,"sums":[[2,2],[2,12],[2,4],[2,22],[0,0],[0,0],[0,0]],"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":76}}');
INSERT INTO "tallies" VALUES('workspace','shop',0,'{"tasks":2,"sums":[[2,2],[2,12],[2,4],[2,22],[0,0],[0,0],[0,0]],"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":76}}');
INSERT INTO "tallies" VALUES('groups','shop',1,'{"given":[{"conversations":2,"n":2,"y":2,"nn":2,"ny":2,"yy":2},{"conversations":2,"n":2,"y":12,"nn":2,"ny":12,"yy":72},{"conversations":2,"n":2,"y":4,"nn":2,"ny":4,"yy":8},{"conversations":2,"n":2,"y":22,"nn":2,"ny":22,"yy":250},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0}],"held_out":[{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0}]}');
INSERT INTO "tallies" VALUES('bank groups','',1,'{"given":[{"conversations":2,"n":2,"y":2,"nn":2,"ny":2,"yy":2},{"conversations":2,"n":2,"y":12,"nn":2,"ny":12,"yy":72},{"conversations":2,"n":2,"y":4,"nn":2,"ny":4,"yy":8},{"conversations":2,"n":2,"y":22,"nn":2,"ny":22,"yy":250},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0}],"held_out":[{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0},{"conversations":0,"n":0,"y":0,"nn":0,"ny":0,"yy":0}]}');
INSERT INTO "tallies" VALUES('conversation','shop',10782802941,'{"tasks":1,"sums":[[1,1],[1,6],[1,2],[1,13],[0,0],[0,0],[0,0]],"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":76}}');
INSERT INTO "tallies" VALUES('conversation','shop',10597240893,'{"tasks":1,"sums":[[1,1],[1,6],[1,2],[1,9],[0,0],[0,0],[0,0]],"work":{"warnings":0,"warnings_tested":0,"warnings_borne_out":0,"facts_corrected":0,"tokens_injected":0}}');
CREATE TABLE uses (asset TEXT PRIMARY KEY, at BIGINT NOT NULL);
INSERT INTO "uses" VALUES('bb15c8e9c00dda',1798893979514136);
INSERT INTO "uses" VALUES('02cc4d98b73b34',1798893979514136);
CREATE TABLE vectors (
    asset TEXT NOT NULL REFERENCES assets (id) ON DELETE CASCADE,
    model TEXT NOT NULL,
    digest BIGINT NOT NULL,
    vector TEXT NOT NULL,
    PRIMARY KEY (asset, model)
);
CREATE TABLE versions (
    asset TEXT NOT NULL,
    version BIGINT NOT NULL,
    episode TEXT,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (asset, version)
);
INSERT INTO "versions" VALUES('bb15c8e9c00dda',1,'88ada64f1ff94c53ad3b9a60b70b0cd9',1798893979441456,'{"cause":"a call used it and succeeded","by":"learning","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","at":1798893979441456,"asset":{"id":"bb15c8e9c00dda","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Tables: orders (and maybe others)","origin":"mined","check":{"listing":{"place":{"role":"table","within":[]},"members":[{"name":"orders","standing":"used"}],"complete":false,"changes":0}},"support":1,"conflict":0,"faded":0,"witnesses":[2007306301],"cues":[2498308989,660201478],"created_at":1798893979441456,"seen_at":1798893979441456}}');
INSERT INTO "versions" VALUES('02cc4d98b73b34',1,'88ada64f1ff94c53ad3b9a60b70b0cd9',1798893979441456,'{"cause":"a look-up listed it","by":"learning","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","at":1798893979441456,"asset":{"id":"02cc4d98b73b34","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Table orders has columns: id, total","origin":"mined","check":{"listing":{"place":{"role":"column","within":["orders"]},"members":[{"name":"id","standing":"listed"},{"name":"total","standing":"listed"}],"complete":true,"changes":0,"source":{"call":"DESC orders"}}},"support":1,"conflict":0,"faded":0,"witnesses":[2007306301],"cues":[2498308989,660201478],"created_at":1798893979441456,"seen_at":1798893979444977}}');
INSERT INTO "versions" VALUES('f68831a0ba2cc1',1,'88ada64f1ff94c53ad3b9a60b70b0cd9',1798893979444701,'{"cause":"a call failed on the name","by":"learning","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","at":1798893979444701,"asset":{"id":"f68831a0ba2cc1","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Table orders has no column price; total worked instead","origin":"mined","check":{"dead_end":{"place":{"role":"column","within":["orders"]},"name":"price","instead":"total"}},"support":1,"conflict":0,"faded":0,"witnesses":[2007306301],"cues":[2498308989,660201478],"created_at":1798893979444701,"seen_at":1798893979444977}}');
INSERT INTO "versions" VALUES('c289f79c30160f',1,'88ada64f1ff94c53ad3b9a60b70b0cd9',1798893979445397,'{"cause":"a failed call worked after this remedy","by":"learning","episode":"88ada64f1ff94c53ad3b9a60b70b0cd9","at":1798893979445397,"asset":{"id":"c289f79c30160f","version":1,"kind":"tip","status":"candidate","scope":{"workspace":"shop"},"text":"When refund fails with \"invalid state: the till is closed\", call open_till first","origin":"mined","check":{"recovery":{"tool":"refund","action":"refund","signature":"invalid state: the till is closed","remedy":{"first":"open_till"},"trials":[{"worked":true,"features":[{"has":"amount"},{"after":"DESC"},{"after":"SELECT"},{"after":"open_till"}]}],"unremedied":[0,0]}},"support":1,"conflict":0,"faded":0,"witnesses":[2007306301],"cues":[2498308989,660201478],"created_at":1798893979445397,"seen_at":1798893979445397}}');
INSERT INTO "versions" VALUES('c289f79c30160f',2,'180c4e30af684829886af7aaa147f3a4',1798893979514083,'{"cause":"the same remedy worked in another task","by":"learning","episode":"180c4e30af684829886af7aaa147f3a4","at":1798893979514083,"asset":{"id":"c289f79c30160f","version":2,"kind":"tip","status":"active","scope":{"workspace":"shop"},"text":"When calling refund, call open_till first; otherwise it fails with \"invalid state: the till is closed\"","origin":"mined","check":{"recovery":{"tool":"refund","action":"refund","signature":"invalid state: the till is closed","remedy":{"first":"open_till"},"trials":[{"worked":true,"features":[{"has":"amount"},{"after":"DESC"},{"after":"SELECT"},{"after":"open_till"}]},{"worked":true,"features":[{"has":"amount"},{"after":"DESC"},{"after":"SELECT"},{"after":"open_till"}]}],"unremedied":[2,0]}},"support":2,"conflict":0,"faded":0,"witnesses":[2007306301,2192868349],"cues":[2498308989,660201478],"created_at":1798893979445397,"seen_at":1798893979514083}}');
INSERT INTO "versions" VALUES('8a24ec7917b997',1,NULL,1798893979570225,'{"cause":"added","by":"author","episode":null,"at":1798893979570225,"asset":{"id":"8a24ec7917b997","version":1,"kind":"fact","status":"active","scope":{"workspace":"shop"},"text":"Orders are shipped on Mondays","origin":"person","held":true,"support":0,"conflict":0,"faded":0,"created_at":1798893979569762,"seen_at":1798893979569762}}');
INSERT INTO "versions" VALUES('ad6aa9f227a9fc',1,NULL,1798893979610087,'{"cause":"imported","by":"author","episode":null,"at":1798893979610087,"asset":{"id":"ad6aa9f227a9fc","version":1,"kind":"skill","status":"proposed","scope":{"workspace":"shop"},"text":"---\nname: refund\ndescription: When a buyer wants their money back\n---\n1. Call `open_till`.\n2. Call `refund`.","origin":"person","check":{"skill":{"name":"refund","description":"When a buyer wants their money back","terms":[2498308989,3077242718,892405541,1598605642],"steps":[{"number":1,"tool":"open_till","action":"open_till","is_required":true,"constants":[],"checkpoints":[],"lines":{"start":4,"end":5}},{"number":2,"tool":"refund","action":"refund","is_required":true,"constants":[],"checkpoints":[],"lines":{"start":5,"end":6}}]}},"held":true,"support":0,"conflict":0,"faded":0,"review":{"text":"34fdee127e0cc3829ac6822090490d45","sources":[],"outcome_unverified":false,"replaces":null,"breach":null,"recorded":{"result":"passed","tasks":2,"summary":"of 2 other recorded runs, 2 (2 succeeded, 0 failed) followed it"},"replayed":null,"replays":0,"decision":null},"created_at":1798893979606768,"seen_at":1798893979606768}}');
CREATE TABLE waiting_feedback (task TEXT NOT NULL, at BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (task, at));
CREATE INDEX assets_by_workspace ON assets (workspace);
CREATE INDEX assets_by_seq ON assets (seq, id);
CREATE INDEX versions_by_episode ON versions (episode);
CREATE INDEX evidence_by_episode ON evidence (episode);
CREATE INDEX episodes_by_task ON episodes (task, ended_at);
CREATE INDEX episodes_by_workspace ON episodes (workspace, ended_at);
CREATE INDEX episodes_kept ON episodes (ended_at) WHERE body IS NOT NULL;
CREATE INDEX rejections_by_seq ON rejections (seq);
CREATE INDEX reflections_by_due ON reflections (due);
CREATE INDEX reflections_by_topic ON reflections (topic);
CREATE INDEX figures_by_time ON figures (ended_at, episode);
CREATE INDEX figures_by_workspace ON figures (workspace, ended_at, episode);
CREATE INDEX calendar_by_lived ON calendar (lived);
CREATE INDEX denials_by_time ON denials (at);
CREATE INDEX escalations_by_digest ON escalations (digest);
CREATE INDEX escalations_by_state ON escalations (decided, at);
COMMIT;
