# Every setting of the rail, at its default. The block may stand in a host's own configuration, under `react.ttse` or
# as a top-level `ttse`. ${VAR} and ${VAR:-default} expand, and a value that expands to nothing counts as unset.
# Relative paths start from this file's folder.
react:
  ttse:
    enabled: false                  # while off, the rail makes no file, thread or request
    modes:                          # `agent` is on unless set to false; other modes are off unless listed
      agent: true
      # plan: {evolve_enabled: false}   # a mode may have its own inject_enabled and evolve_enabled
    team_enabled: false             # the same as modes.team
    inject_enabled: true            # give tasks prompts, warnings and notes
    evolve_enabled: true            # store episodes and learn from them
    bank: ~                         # a folder or postgres://…; by default ttse/bank in your data folder
    spool_dir: ~                    # with postgres://…, where finished tasks wait; by default ttse/spools there

    inject_budget_chars: 2000       # no prompt is longer
    inject_kinds: [fact, tip, skill, playbook]   # what prompts, warnings and notes draw on; all kinds are learned
    consult_top_k: 8                # results of an explicit consult
    consult_retrieve_mode: hybrid   # hybrid, embed or bm25; BM25 answers when no embedding is configured or working
    embedding:                      # with base_url, an OpenAI-compatible service; without, a local ONNX model
      model: ~                      # a name or a folder; by default the one that `ttse model pull` fetched, if any
      base_url: ~
      api_key: ~
    llm:                            # for reflection; when unset, a model that the host lends is used
      model: ~
      base_url: ~
      api_key: ~                    # better ${OPENAI_API_KEY} than the key itself
      daily_token_budget: 200000
      timeout_seconds: 120          # for one question, retries included

    dream_enabled: true             # tidy the bank now and then
    dream_interval: 50              # tasks between dreams
    dream_min_hours: 24             # and hours
    dream_ttl_days: 90              # an asset that is unconfirmed for this long is retired
    episode_ttl_days: 30            # how long whole episodes are kept

    redact: []                      # regular expressions to mask, besides secrets
    ignore_tools: []                # tools whose calls are never stored
    approval: skills                # skills: skills and playbooks wait for a person; all: FACTs and TIPs too
    holdout: 0.0                    # the share of tasks that get no experience, to measure the benefit
    replay:
      command: ~                    # your agent runner, for live replay
    ontology:
      packs: []                     # files of domain rules to enforce
