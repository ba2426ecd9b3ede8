(class name: (_) @name) @class
(module name: (_) @name) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @constant

(call
  method: (identifier) @_callee
  arguments: (argument_list . (string) @import)
  (#any-of? @_callee "require" "require_relative"))
