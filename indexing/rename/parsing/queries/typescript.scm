(abstract_class_declaration name: (_) @name) @class
(_ name: (_) @name (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)])) @class
(interface_declaration name: (_) @name @structural) @class
(interface_declaration name: (_) @name (extends_type_clause type: (_) @base)) @class
(enum_declaration name: (_) @name) @class
(object_type) @class @structural
(variable_declarator type: (type_annotation (_) @base) value: (object) @class)
(type_alias_declaration name: (_) @name value: (_) @type) @alias
(function_signature name: (_) @name) @function
[(method_signature name: (property_identifier) @name) (abstract_method_signature name: (_) @name)] @function
(_ name: [(identifier) (property_identifier)] @name return_type: (_) @type) @function
[(function_type) (constructor_type) (call_signature) (construct_signature) (index_signature)] @scope

(variable_declarator name: (identifier) @name type: (_) @type) @variable
(required_parameter pattern: (identifier) @name type: (_) @type) @local
(optional_parameter pattern: (identifier) @name type: (_) @type) @local
(index_signature name: (_) @name @local)
(required_parameter [(accessibility_modifier) "readonly"] pattern: (identifier) @name type: (_)? @type) @field
(public_field_definition name: (_) @name type: (_)? @type value: (_)? @value) @field
(public_field_definition "static" name: (_) @name) @variable
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @variable
(property_signature name: (_) @name type: (_)? @type) @field
(enum_body name: (property_identifier) @name @variable)
(enum_assignment name: (property_identifier) @name) @variable
(internal_module name: (identifier) @name body: (_) @exports) @class
(export_statement "=" (_) @default)

; import("./price").then((price) => …), and .then(({ total }) => …)
(call_expression
  function: (member_expression object: (call_expression function: (import)) @value @receiver property: (_) @_then)
  arguments: (arguments . (_ parameters: (formal_parameters . (required_parameter pattern: [
    (identifier) @name @local
    (object_pattern [(shorthand_property_identifier_pattern) @member (pair_pattern key: (property_identifier) @member)])
  ]))))
  (#eq? @_then "then"))
