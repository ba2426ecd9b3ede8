(class_declaration name: (_) @name (class_heritage (_) @base)) @class
(class name: (_)? @name (class_heritage (_) @base)) @class
(field_definition property: (_) @name value: (_)? @value) @field
(field_definition "static" property: (_) @name) @variable
(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @variable

; import("./price").then((price) => …), and .then(({ total }) => …)
(call_expression
  function: (member_expression object: (call_expression function: (import)) @value @receiver property: (_) @_then)
  arguments: (arguments . (_ parameters: (formal_parameters . [
    (identifier) @name @local
    (object_pattern [(shorthand_property_identifier_pattern) @member (pair_pattern key: (property_identifier) @member)])
  ])))
  (#eq? @_then "then"))
