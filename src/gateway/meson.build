gateway = declare_dependency(dependencies: [manifest, libevent])
