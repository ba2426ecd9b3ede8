(package_header (qualified_identifier) @package)
[(class_declaration name: (_) @name) (object_declaration name: (_) @name) (object_literal)] @class
(_ name: (_) @name (delegation_specifiers (delegation_specifier) @base)) @class
(object_literal (delegation_specifiers (delegation_specifier) @base)) @class
(class_declaration name: (_) @base (enum_class_body (enum_entry (class_body) @class)))
(type_alias type: (_) @name (user_type)? @type) @alias
(function_declaration name: (_) @name) @function
(function_declaration name: (_) @name (function_value_parameters) . [(user_type) (nullable_type)] @type) @function
(function_declaration [(user_type) (nullable_type)] @extends . name: (_) @name) @function
[(secondary_constructor) (lambda_literal) (anonymous_function) (getter) (setter) (function_type)] @scope
[(block) (for_statement) (catch_block) (when_expression)] @block

(property_declaration (variable_declaration . (identifier) @name (_)? @type) . (expression)? @value) @variable
(property_declaration (multi_variable_declaration (variable_declaration . (identifier) @name))) @variable
(enum_entry (identifier) @name) @variable
(class_parameter (identifier) @name . (_) @type) @field
(parameter . (identifier) @name (_) @type) @local
(variable_declaration . (identifier) @name (_)? @type) @local
(catch_block . (identifier) @name @local)

(user_type (identifier) @typename)
(value_argument . (identifier) @label . "=")

(import) @import
