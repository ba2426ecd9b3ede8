(type_spec name: (_) @name) @class
(type_spec name: (_) @name type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base)))) @class
(type_spec name: (_) @name type: (interface_type) @structural) @class
(type_spec name: (_) @name type: (interface_type (type_elem) @base)) @class
(type_alias name: (_) @name type: (_) @type) @alias
[(struct_type) (interface_type)] @class
(type_spec type: [(struct_type) (interface_type)] @exports)
(function_declaration name: (_) @name result: (_)? @type) @function
(method_declaration receiver: (parameter_list (_ type: (_) @owner)) name: (_) @name result: (_)? @type) @function
(method_elem name: (_) @name result: (_)? @type) @function
[(func_literal) (function_type)] @scope
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement)
 (expression_case) (type_case) (default_case) (communication_case)] @block

(const_spec name: (identifier) @name type: (_)? @type) @variable
(var_spec name: (identifier) @name type: (_)? @type value: (_)? @value) @variable
(field_declaration name: (field_identifier) @name type: (_) @type) @field
[(parameter_declaration name: (identifier) @name type: (_) @type) (variadic_parameter_declaration name: (_) @name)] @local
(short_var_declaration left: (_) @name) @local
(short_var_declaration left: (expression_list . (_) @name) right: (expression_list . (_) @value)) @local
[(range_clause left: (_) @name ":=") (receive_statement left: (_) @name ":=")] @local
(type_switch_statement alias: (_) @name value: (_) @local)

(package_clause (_) @label)
(composite_literal
  type: [(type_identifier) (qualified_type) (generic_type) (struct_type)] @receiver
  body: (literal_value (keyed_element key: (literal_element (identifier) @label))))
(literal_element (literal_value (keyed_element key: (literal_element (identifier) @member))))

(import_spec) @import
