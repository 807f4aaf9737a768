package bootstrap

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/aftermath-e2e/aftermath/e2e/residue"
	"github.com/aftermath-e2e/aftermath/internal/harness/scratch"
	"github.com/aftermath-e2e/aftermath/internal/sweep"
)

// peer is a machine that a subject joins. Each scenario has a new one, on a network of their own.
// The subject's state command says what the peer knows of it.
type peer struct {
	command []string
	// files are copied from it to the subject's working folder.
	files []string
}

func (s *scenario) setUpPeer(ctx context.Context, machine *scratch.Machine, files map[string][]byte) error {
	run, err := machine.Trace(ctx, machine.Request("wait-bootstrap", s.peer.command...))
	if err != nil {
		return err
	}
	if failure := failureOf("the peer's command", run); len(failure) > 0 {
		return errors.New(failure[0].Description)
	}
	s.clusterTook = run.Took
	for _, file := range s.peer.files {
		if files[path.Base(file)], err = machine.ReadFile(ctx, file); err != nil {
			return err
		}
	}
	return nil
}

func (s *scenario) lookAtPeer(ctx context.Context) (err error) {
	if s.peer == nil {
		return nil
	}
	if s.peerBefore, err = s.printedState(ctx); err != nil {
		return err
	}
	if len(s.peerBefore) > 0 && s.peerBefore[0].Item.Kind == residue.Outcome {
		return errors.New("before the first try, " + s.peerBefore[0].Item.Description)
	}
	return nil
}

// leftOnPeer lists the lines that the state command did not print before the first try.
func (s *scenario) leftOnPeer(ctx context.Context) (left []residue.Item, err error) {
	if s.peer == nil {
		return nil, nil
	}
	now, err := s.printedState(ctx)
	for _, fact := range now {
		if !slices.ContainsFunc(s.peerBefore, func(old sweep.Fact) bool { return old.Name == fact.Name }) {
			left = append(left, fact.Item)
		}
	}
	return left, err
}
