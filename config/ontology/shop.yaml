# yaml-language-server: $schema=./pack.schema.json
# The rules of the demo's shop. `ttse ontology check config/ontology/shop.yaml` validates them.
schema_version: "1.0"
pack_id: shop
name: A small shop's data
domain: retail
version: 1.0.0
description: Data leaves the database only after a privacy check, and audited figures cite their source.

concepts:
  - id: Customer
    name: customer
    aliases: [buyer]
    definition: A person who orders from the shop. Their name is personal data.
    risk: high
  - id: Order
    name: order
    aliases: [purchase, sale]
    definition: One customer's purchase. Its value is its status.
    closed_values: [pending, shipped, returned]
  - id: GiftOrder
    name: gift order
    parent_id: Order
    definition: An order that is sent to someone other than its customer.
  - id: Ticket
    name: ticket
    aliases: [complaint]
    definition: A request for support. Its value is its priority.
    closed_values: [normal, urgent]
  - id: PublicReport
    name: public report
    definition: A file that people outside the shop may read.

relations:
  - {id: placed_by, subject: Order, predicate: is placed by, object: Customer, min_cardinality: 1, max_cardinality: 1}
  - {id: about, subject: Ticket, predicate: is about, object: Order, max_cardinality: 1}
  - id: names
    subject: PublicReport
    predicate: names
    object: Customer
    forbidden: true
    description: Give totals instead.

constraints:
  - id: check_before_export
    name: Privacy check before an export
    target: {kind: tool, tool: export}
    prerequisite_tools: [privacy_scan]
    concept_id: Customer
    mode: enforce
    risk: high
    message: No table leaves the database unchecked.
    suggestion: Call privacy_scan on the table, then export it.
  - id: reports_only
    name: Exports go to the reports folder
    target: {kind: tool_parameter, tool: export, parameter: path}
    schema: {type: string, pattern: '^reports/[\w-]+\.csv$'}
    mode: enforce
    risk: medium
    message: An export is a CSV file in reports/.
    suggestion: Use a path such as reports/orders.csv.
  - id: name_the_columns
    name: Queries name their columns
    target: {kind: tool_parameter, tool: sql, parameter: query}
    schema: {not: {type: string, pattern: '[Ss][Ee][Ll][Ee][Cc][Tt]\s+\*'}}
    mode: log
    message: SELECT * may read personal data that the task does not need.
    suggestion: Name the columns.
  - id: cite_the_query
    name: Audited figures have a source
    target: {kind: output, output_tag: audited_figure}
    requires_citations: true
    concept_id: Order
    mode: enforce
    risk: high
    message: A figure for an audit names the query that gave it.
    suggestion: Add [source:N] after the figure.

workflows:
  - id: sharing
    name: Sharing data
    triggers: [share, send to]
    asset_triggers: [{kind: skill, tags_any: ["ontology:PublicReport"]}]
    required_tools: [privacy_scan]
    risk: medium
  - id: audit
    name: Answering an audit
    triggers: [audit]
    required_tools: [sql]
    forbidden_tools: [export]
    output_tags: [audited_figure]
    review_level: checkpoint
    risk: high
