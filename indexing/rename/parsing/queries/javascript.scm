(class_declaration name: (_) @name (class_heritage (_) @base)) @class
(class name: (_)? @name (class_heritage (_) @base)) @class
(field_definition property: (_) @name value: (_)? @value) @field
(field_definition "static" property: (_) @name) @variable
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @variable
