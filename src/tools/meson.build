tools = declare_dependency(dependencies: [gateway])
