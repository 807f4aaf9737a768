package addon

import "syscall"

// endWithParent keeps a command from outliving a run that is killed.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
