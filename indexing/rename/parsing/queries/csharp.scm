(file_scoped_namespace_declaration name: (_) @package)
(namespace_declaration name: (_) @name) @namespace
[(class_declaration name: (_) @name)
 (record_declaration name: (_) @name)
 (struct_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (anonymous_object_creation_expression)] @class
(_ name: (_) @name (base_list (_) @base)) @class
(delegate_declaration name: (_) @name) @alias
(method_declaration returns: (_) @type name: (_) @name) @function
(method_declaration
  name: (_) @name parameters: (parameter_list . (parameter (modifier) @_this type: (_) @extends))
  (#eq? @_this "this")) @function
(local_function_statement type: (_) @type name: (_) @name) @function
[(constructor_declaration) (operator_declaration) (indexer_declaration) (lambda_expression)
 (anonymous_method_expression) (query_expression)] @scope
[(block) (for_statement) (foreach_statement) (catch_clause) (using_statement) (switch_expression_arm)] @block

(field_declaration (variable_declaration type: (_) @type (variable_declarator name: (_) @name) @variable))
(property_declaration type: (_) @type name: (_) @name) @variable
(enum_member_declaration name: (_) @name) @variable
(anonymous_object_creation_expression (identifier) @name @field . "=")
([(record_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @field))
  (class_declaration (parameter_list (parameter type: (_) @type name: (_) @name) @field))])
(variable_declaration type: (_) @type (variable_declarator name: (_) @name (expression)? @value) @local)
(global_statement (local_declaration_statement
  (variable_declaration type: (_) @type (variable_declarator name: (_) @name (expression)? @value) @field)))
(parameter type: (_)? @type name: (_) @name) @local
(implicit_parameter) @name @local
(foreach_statement type: (_) @type left: (_) @name right: (_) @local)
[(declaration_pattern type: (_) @type name: (_) @name)
 (declaration_expression type: (_) @type name: (_) @name)
 (catch_declaration type: (_) @type name: (_) @name)] @local
(from_clause name: (_) @name) @local

(_ type: (identifier) @typename)
[(method_declaration returns: (identifier) @typename)
 (constructor_declaration name: (_) @typename)
 (destructor_declaration name: (_) @typename)
 (type_argument_list (identifier) @typename)
 (base_list (identifier) @typename)]
(argument name: (_) @label)
(object_creation_expression
  type: (_) @receiver initializer: (initializer_expression (assignment_expression left: (identifier) @member)))
(conditional_access_expression condition: (_) @receiver [
  (member_binding_expression name: (identifier) @member)
  (invocation_expression function: (member_binding_expression name: (identifier) @member))
])

(using_directive) @import
