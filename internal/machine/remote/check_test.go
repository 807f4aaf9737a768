package remote_test

import (
	"io/fs"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/aftermath-e2e/aftermath/internal/machine/remote"
)

func TestCheckDirNamesTheMistake(t *testing.T) {
	g, command := NewWithT(t), []string{"./start"}
	for hint, file := range map[string]*fstest.MapFile{
		"CRLF":                      {Data: []byte("#!/bin/sh\r\n")},
		"does not begin with #!":    {Data: []byte("MZ")},
		"not copied to the machine": {Data: []byte("../outside"), Mode: fs.ModeSymlink},
		"take it out":               {Mode: fs.ModeNamedPipe},
	} {
		g.Expect(remote.CheckDir(fstest.MapFS{"start": file}, command)).To(MatchError(ContainSubstring(hint)))
	}
	g.Expect(remote.CheckDir(fstest.MapFS{
		"start":    {Data: []byte("#!/bin/sh\n")},
		"notes":    {Data: []byte("text\r\n")},
		"sub/link": {Data: []byte("../notes"), Mode: fs.ModeSymlink},
	}, command)).To(Succeed())
}
