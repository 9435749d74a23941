pack_id: desk
name: A support desk
domain: retail
version: 1.0.0
config: {committee_size: 3}
concepts:
  - {id: Customer, name: customer, definition: Someone who buys.}
  - {id: BannedCustomer, name: banned customer, parent_id: Customer, definition: Someone who may not buy.}
  - {id: Order, name: order status, aliases: [purchase], definition: One sale., closed_values: [paid, shipped]}
  - {id: GiftOrder, name: gift, parent_id: Order, definition: A sale for someone else.}
relations:
  - {id: buyer, subject: Order, predicate: belongs to, object: Customer, min_cardinality: 1, max_cardinality: 1}
  - {id: banned_buyer, subject: Order, predicate: belongs to, object: BannedCustomer, forbidden: true}
constraints:
  - id: look_first
    name: Look before refunding
    target: {kind: tool, tool: issue_refund}
    prerequisite_tools: [get_order]
    mode: enforce
    message: An order is looked up before it is refunded.
    suggestion: Call get_order first.
  - id: limit
    name: Refund limit
    target: {kind: tool_parameter, tool: issue_refund, parameter: amount}
    schema: {type: number, maximum: 100}
    mode: enforce
    message: Large refunds need a manager.
  - id: post_only
    name: Ways of shipping
    target: {kind: tool, tool: ship}
    schema: {required: [order], properties: {via: {enum: [post, courier]}}}
    mode: enforce
    message: Parcels go by post or courier.
  - id: no_salaries
    name: Salaries are private
    target: {kind: tool_parameter, tool: sql, parameter: query}
    schema: {type: string, not: {pattern: salaries}}
    mode: enforce
    message: The desk does not read salaries.
  - id: short_mail
    name: Short mail
    target: {kind: tool_parameter, tool: send_mail, parameter: text}
    schema: {maxLength: 10}
    message: Mail should be short.
  - id: sourced
    name: Reports have sources
    target: {kind: output, output_tag: report}
    schema: {type: string, minLength: 12}
    requires_citations: true
    mode: enforce
    message: A report is a full sentence with a source.
workflows:
  - id: refunds
    name: Refunds
    triggers: [Refund, money back]
    required_tools: [get_order]
    forbidden_tools: [delete_order]
  - id: reports
    name: Reports
    triggers: [report]
    asset_triggers: [{kind: tool, ids: [open_ledger]}, {kind: skill, tags_any: [accounting]}]
    output_tags: [report]
  - {id: complaints, name: Complaints, triggers: [complaint], review_level: checkpoint}
  - {id: lawsuits, name: Lawsuits, triggers: [lawsuit], review_level: committee}
