//! Inputs made of the pieces that our readers look for, so that a random one gets past their first line.

pub struct Random(pub u64);

pub const SQL: &str = "SELECT ¦FROM ¦WITH ¦DESC ¦SHOW ¦TABLES¦CREATE TABLE ¦ALTER TABLE ¦DROP TABLE ¦RENAME ¦JOIN ¦AS ¦ON ¦WHERE ¦UNION ¦\
    INSERT INTO ¦UPDATE ¦SET ¦USE ¦PRAGMA table_info¦information_schema.columns ¦table_name = ¦(SELECT ¦a.b¦/*¦--";
pub const SHELL: &str = "ls ¦cd ¦cat ¦git ¦npm run ¦curl ¦sqlite3 ¦psql -c ¦sudo ¦find ¦mkdir -p ¦rm ¦mv ¦bash -c ¦env ¦xargs ¦pytest¦-¦--help¦\
    --flag=¦http://¦../¦a/¦<<¦<<E\n¦>¦&&¦$(¦${¦2>&1¦~";
pub const RESULT: &str = "no such column: ¦No such file or directory¦Unknown column '¦not found¦Error: ¦Traceback ¦404 ¦usage: ¦  --flag ¦[('¦', '¦\
    '), ¦{\"name\": ¦\"a\", ¦+--+\n¦| a ¦---¦drwxr-xr-x 2 a a 4096 Jan 1 ¦CREATE TABLE a (¦<a>¦</a>¦\u{1b}[31m";
pub const PAGE: &str = "- Page URL: http://a/¦\n- button \"¦\n  - link \"a\"¦- dialog ¦- tab ¦ [ref=e1]¦ [selected]¦```yaml\n¦  ¦- ¦\n    - /url: ¦uid=1_1 ¦[1]<button>";
pub const SECRET: &str = "password=¦token: ¦Bearer ¦sk-¦eyJabcdefghi¦-----BEGIN PRIVATE KEY-----¦-----END ¦://a:¦@¦mysql ¦ -p¦curl ¦ -u ¦--token ¦密码是¦\
    Authorization: ¦secret is ¦abc123xyz¦[masked]";
pub const TEXT: &str = "# ¦\n- ¦\n1. ¦> ¦```¦---\n¦name: a\n¦description: a\n¦If ¦When ¦, then ¦Call `a`¦. ¦。¦&a ¦*a ¦? ¦${A:-¦$A¦<think>¦</think>¦  ";
pub const RUN: &str = "{\"messages\": [¦{\"role\": \"user\", \"content\": \"a\"}¦{\"role\": \"assistant\", \"tool_calls\": [¦\
    {\"id\": \"1\", \"function\": {\"name\": \"sql\", \"arguments\": \"{}\"}}¦{\"role\": \"tool\", \"tool_call_id\": \"1\", \"content\": \"a\"}¦]}¦]}\n¦\"score\": 1e999";
const ANY: &str = "a¦b1¦aB¦_¦é¦İ¦ß¦订¦😀¦\u{feff}¦\0¦ ¦\n¦\r\n¦\t¦(¦)¦[¦]¦{¦}¦'¦\"¦`¦\\¦,¦;¦:¦=¦.¦/¦|¦*¦%¦9";

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    /// Up to `most` pieces, of this kind and of any.
    pub fn text(&mut self, kind: &str, most: usize) -> String {
        let sets = [kind, ANY].map(|set| set.split('¦').collect::<Vec<_>>());
        let pieces = (0..=self.below(most)).map(|_| {
            let set = &sets[self.below(2)];
            set[self.below(set.len())]
        });
        pieces.collect()
    }
}
