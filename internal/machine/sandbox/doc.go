// Package sandbox makes a machine out of Linux namespaces: a disk in memory
// over the host's /usr, a cgroup, a network link, and an init process that runs
// commands and services on request.
//
// A sandbox keeps a well-meaning program's doings off the host. It is no
// defence against a hostile one, which runs in it as root.
package sandbox
