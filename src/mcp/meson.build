mcp = declare_dependency(dependencies: [supervisor])
