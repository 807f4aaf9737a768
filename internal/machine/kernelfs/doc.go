// Package kernelfs reads the kernel's own file systems, on a machine that need not have them mounted.
package kernelfs
