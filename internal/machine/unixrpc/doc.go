// Package unixrpc carries one JSON request, with open files, and its answer
// over a connection to a unix socket. A handler's context ends when its caller
// hangs up or dies, which is how work is tied to the life of a process.
package unixrpc
