//go:build !unix

package cluster

import "os/exec"

func shieldFromTerminal(*exec.Cmd) {}
