(package_declaration [(identifier) (scoped_identifier)] @package)
[(class_declaration name: (_) @name)
 (record_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (annotation_type_declaration name: (_) @name)] @class
(_ name: (_) @name [
  (superclass (_) @base)
  (super_interfaces (type_list (_) @base))
  (extends_interfaces (type_list (_) @base))
]) @class
(object_creation_expression type: (_) @base (class_body) @class)
(enum_declaration name: (_) @base body: (enum_body (enum_constant body: (class_body) @class)))
(method_declaration type: (_) @type name: (_) @name) @function
(annotation_type_element_declaration name: (_) @name) @function
[(constructor_declaration) (lambda_expression)] @scope
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement) (switch_block)] @block

(field_declaration type: (_) @type declarator: (variable_declarator name: (_) @name) @field)
(field_declaration (modifiers "static") declarator: (variable_declarator name: (_) @name) @variable)
(constant_declaration type: (_) @type declarator: (variable_declarator name: (_) @name) @variable)
(enum_constant name: (_) @name) @variable
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @type name: (_) @name) @field))
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (_) @name value: (_)? @value) @local)
(formal_parameter type: (_) @type name: (_) @name) @local
(spread_parameter (variable_declarator name: (_) @name) @local)
(catch_formal_parameter name: (_) @name) @local
(enhanced_for_statement type: (_) @type name: (_) @name value: (_) @local)
(resource type: (_) @type name: (_) @name) @local
(instanceof_expression right: (_) @type name: (_) @name) @local
(type_pattern (_) @type . (identifier) @name) @local
(lambda_expression parameters: [(identifier) (inferred_parameters)] @name @local)

[(constructor_declaration name: (_) @typename) (compact_constructor_declaration name: (_) @typename)]
(annotation name: (_) @receiver arguments: (annotation_argument_list (element_value_pair key: (_) @member)))
(switch_expression condition: (_) @receiver body: (switch_block (_ (switch_label (identifier) @label))))
[(labeled_statement . (identifier) @label) (break_statement (_) @label) (continue_statement (_) @label)]

(import_declaration) @import
