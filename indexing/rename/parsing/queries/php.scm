(namespace_definition name: (_) @package !body)
(namespace_definition name: (_) @name body: (_)) @namespace
[(class_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (trait_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (anonymous_class)] @class
(_ name: (_)? @name [(base_clause (_) @base) (class_interface_clause (_) @base)]) @class
(_ name: (_) @name body: (declaration_list (use_declaration [(name) (qualified_name)] @base))) @class
[(function_definition name: (_) @name return_type: (_)? @type)
 (method_declaration name: (_) @name return_type: (_)? @type)] @function
[(anonymous_function) (arrow_function)] @scope

[(const_element . (name) @name) (enum_case name: (_) @name)] @variable
(property_declaration type: (_)? @type (property_element name: (variable_name (name) @name)) @field)
(property_promotion_parameter type: (_)? @type name: (variable_name (name) @name)) @field
(simple_parameter type: (_)? @type name: (_) @name) @local
(assignment_expression left: (variable_name) @name right: (_) @value) @variable

[(variable_name (name) @label) (argument name: (_) @label)]
[(named_type (name) @typename) (object_creation_expression (name) @typename)]

(namespace_use_declaration) @import
