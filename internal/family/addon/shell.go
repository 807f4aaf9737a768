package addon

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
)

// outputGrace is how long a child that a command left behind may keep its output open.
const outputGrace = time.Second

// shell runs an add-on's commands on the suite's machine. Of the suite's
// environment they get PATH alone, and their home is empty, so that no tool finds
// another cluster.
type shell struct {
	root, path string
	env        []string
}

func newShell(root, kubectl, kubeconfig string, variables map[string]string) (*shell, error) {
	tools, home, temporary := filepath.Join(root, "bin"), filepath.Join(root, "home"), filepath.Join(root, "tmp")
	// A copy, since a command may change its context.
	ownKubeconfig := filepath.Join(home, ".kube", "config")
	content, err := os.ReadFile(kubeconfig)
	err = errors.Join(err, os.MkdirAll(filepath.Dir(ownKubeconfig), 0o700), os.WriteFile(ownKubeconfig, content, 0o600),
		os.Mkdir(temporary, 0o700), os.Mkdir(tools, 0o700), os.Symlink(kubectl, filepath.Join(tools, "kubectl")))
	s := &shell{root: root, path: tools + string(filepath.ListSeparator) + searchPath(variables)}
	// Of two values, the last counts.
	s.env = slices.Concat([]string{"HOME=" + home, "TMPDIR=" + temporary}, scratch.Variables(variables), []string{"PATH=" + s.path, "KUBECONFIG=" + ownKubeconfig})
	return s, err
}

func (s *shell) workingDir() string { return filepath.Join(s.root, "files") }

func searchPath(variables map[string]string) string {
	return cmp.Or(variables["PATH"], os.Getenv("PATH"))
}

// findProgram is exec.LookPath for another PATH than the suite's.
func findProgram(name, path string) (string, error) {
	if filepath.Base(name) != name {
		return name, nil
	}
	for _, dir := range filepath.SplitList(path) {
		if file, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return file, nil
		}
	}
	return "", fmt.Errorf("there is no %s on PATH; install it on the machine that runs the suite", name)
}

// MissingProgram names a program that a command needs and the suite's machine lacks.
func (s Subject) MissingProgram() error {
	for _, command := range s.commands() {
		if len(command) > 0 && command[0] != "kubectl" {
			if _, err := findProgram(command[0], searchPath(s.Env)); err != nil {
				return err
			}
		}
	}
	return nil
}

// run ends the command's whole process group, with SIGKILL, when ctx or the command ends.
func (s *shell) run(ctx context.Context, args []string) (output string, err error) {
	program, err := findProgram(args[0], s.path)
	if err != nil {
		return "", err
	}
	var printed bytes.Buffer
	command := exec.CommandContext(ctx, program, args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = s.workingDir(), s.env, &printed, &printed, outputGrace
	if err = runInGroup(command); errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return strings.ToValidUTF8(printed.String(), "?"), err
}
