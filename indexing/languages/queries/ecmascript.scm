(class_declaration name: (_) @name) @class
(class name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression
  left: [(identifier) @name (member_expression property: (property_identifier) @name)]
  right: [(arrow_function) (function_expression)]) @function

(program [
  (lexical_declaration (variable_declarator name: (identifier) @name value: (_) @_value) @variable)
  (variable_declaration (variable_declarator name: (identifier) @name value: (_) @_value) @variable)
  (export_statement (lexical_declaration (variable_declarator name: (identifier) @name value: (_) @_value) @variable))
  ]
  (#not-match? @_value "^require\\("))

(import_statement source: (string) @import)
(import_statement (import_clause (named_imports (import_specifier name: (_) @member))) source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (identifier) @_callee arguments: (arguments . (string) @import) (#eq? @_callee "require"))
