pack_id: shop
name: Shop
domain: retail
version: "1"
constraints:
  - id: look_up_first
    name: Look an order up before refunding it
    message: Refunds need a look-up first.
    suggestion: Call look_up.
    target: {kind: tool, tool: refund}
    prerequisite_tools: [look_up]
    mode: enforce
  - id: no_shell
    name: The shell only lists
    message: The shell may only list files.
    target: {kind: tool_parameter, tool: shell, parameter: commands}
    schema: {const: [ls]}
    mode: enforce
workflows:
  - id: audit
    name: Audit
    triggers: [audit]
    required_tools: [look_up]
  - id: advice
    name: Advice
    triggers: [advise]
    review_level: committee
