(class_declaration name: (_) @name) @class
(class name: (_)? @name) @class
(object) @class
[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
[(arrow_function) (function_expression) (generator_function) (method_definition)] @scope
[(statement_block) (for_statement) (for_in_statement) (catch_clause) (switch_body)] @block

(lexical_declaration (variable_declarator name: (_) @name value: (_)? @value) @variable)
(variable_declaration (variable_declarator name: (_) @name value: (_)? @value) @variable @hoisted)
(for_in_statement kind: _ left: (_) @name @local)
(catch_clause parameter: (_) @name @local)
(formal_parameters (_) @name @local)
(arrow_function parameter: (_) @name @local)
(function_expression name: (_) @name @local)
(pair key: (property_identifier) @name value: (_) @value) @field
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @variable
(assignment_expression left: (member_expression object: (this) property: (_) @name) right: (_) @value) @field
(assignment_expression
  left: (member_expression object: (member_expression object: (_) @owner property: (_) @_prototype) property: (_) @name)
  (#eq? @_prototype "prototype")) @variable

; CommonJS
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name) right: (_) @value
  (#any-of? @_exports "exports" "module.exports")) @variable
(assignment_expression left: (_) @_exports right: (object) @exports (#eq? @_exports "module.exports"))
(assignment_expression left: (_) @_exports right: (_) @default (#eq? @_exports "module.exports"))
(export_statement "default" [declaration: (_) @default value: (_) @default])

(object_pattern [
  (shorthand_property_identifier_pattern) @member
  (object_assignment_pattern left: (shorthand_property_identifier_pattern) @member)
  (pair_pattern key: (property_identifier) @member)
])
(variable_declarator
  name: (object_pattern [
    (shorthand_property_identifier_pattern) @member
    (object_assignment_pattern left: (shorthand_property_identifier_pattern) @member)
    (pair_pattern key: (property_identifier) @member)
  ])
  value: (_) @receiver)

[(import_statement) (export_statement)] @import
(variable_declarator value: (_) @_value (#match? @_value "^(require|await import)\\([^()]*\\)(\\.\\w+)*$")) @import
(assignment_expression left: (identifier) @assigned right: (_) @loaded (#match? @loaded "^(require|await import)\\("))

; import("./price").then(price => …)
(call_expression
  function: (member_expression object: (call_expression function: (import)) @value property: (_) @_then)
  arguments: (arguments . (arrow_function parameter: (_) @name @local))
  (#eq? @_then "then"))
