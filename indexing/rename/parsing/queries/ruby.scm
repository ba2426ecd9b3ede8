[(class name: (_) @name) (module name: (_) @name)] @class
(class name: (_) @name superclass: (superclass (_) @base)) @class
(_ name: [(constant) (scope_resolution)] @name
  body: (body_statement (call !receiver method: (_) @_mixes arguments: (argument_list (_) @base)))
  (#any-of? @_mixes "include" "extend" "prepend")) @class
[(method name: (_) @name) (singleton_method name: (_) @name)] @function
[(block) (do_block) (lambda)] @block

(assignment left: (constant) @name right: (_) @value) @variable
(assignment left: [(identifier) (left_assignment_list)] @name @local right: (_) @value)
(operator_assignment left: (identifier) @name @local)
(assignment left: (instance_variable) @name right: (_) @value) @field
(call !receiver method: (_) @_declares arguments: (argument_list (simple_symbol) @name @field) (#match? @_declares "^attr"))
[(method_parameters (_) @name @local) (block_parameters (_) @name @local) (lambda_parameters (_) @name @local)]
[(exception_variable (_) @name @local) (for pattern: (_) @name @local)]

(block_argument (simple_symbol) @member)
(call
  receiver: (_) @receiver method: (_) @_sends arguments: (argument_list . (simple_symbol) @member)
  (#any-of? @_sends "send" "public_send" "respond_to?" "method" "try" "instance_method"))
(call
  !receiver method: (_) @_names arguments: (argument_list (simple_symbol) @reference)
  (#match? @_names "^(send|method|private|protected|public|module_function|alias_method|private_c\\w+|helper_method|validate|autoload|(before|after|around)_\\w+)$"))
