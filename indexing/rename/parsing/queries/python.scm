(class_definition name: (_) @name) @class
(class_definition name: (_) @name superclasses: (argument_list [(identifier) (attribute) (subscript)] @base)) @class
(class_definition name: (_) @name superclasses: (_) @structural (#match? @structural "\\bProtocol\\b")) @class
(function_definition name: (_) @name return_type: (_)? @type) @function
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope

(assignment left: (_) @name type: (_)? @type right: (_)? @value) @variable
(assignment
  left: (attribute object: (identifier) @_self attribute: (_) @name) type: (_)? @type right: (_)? @value
  (#eq? @_self "self")) @field
(type_alias_statement left: (type (identifier) @name) right: (_) @type) @alias
(for_statement left: (_) @name @variable)
(for_in_clause left: (_) @name @variable)
(named_expression name: (_) @name value: (_) @value) @variable
(as_pattern_target) @name @variable
(case_pattern (dotted_name . (identifier) @name .)) @variable
(keyword_pattern (dotted_name . (identifier) @name .)) @variable
(parameters (_) @name @local)
(lambda_parameters (_) @name @local)
(typed_parameter . (identifier) @name type: (_) @type) @local
(typed_default_parameter name: (_) @name type: (_) @type) @local
[(global_statement (identifier) @global) (nonlocal_statement (identifier) @global)]

(class_definition superclasses: (_) @outer)
(function_definition return_type: (_) @outer)
(default_parameter value: (_) @outer)
(typed_parameter type: (_) @outer)
(typed_default_parameter type: (_) @outer value: (_) @outer)
(_ body: (_) . (for_in_clause right: (_) @outer))

(keyword_argument name: (_) @label)
(call function: (_) @receiver arguments: (argument_list (keyword_argument name: (_) @label)))
(class_pattern (dotted_name) @receiver (case_pattern (keyword_pattern . (identifier) @member)))

[(import_statement) (import_from_statement)] @import
