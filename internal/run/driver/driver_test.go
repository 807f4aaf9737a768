package driver

import (
	"os"
	"testing"

	"github.com/aftermath-e2e/aftermath/internal/run/suite"
)

func TestOnlyAnotherUserThanRootNeedsSudo(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if err := Authorise(suite.Settings{Sudo: true}); (err == nil) != (os.Geteuid() == 0) {
		t.Errorf("with no sudo, user %d got %v", os.Geteuid(), err)
	}
}
