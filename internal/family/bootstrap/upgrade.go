package bootstrap

import (
	"context"
	"errors"
)

// installOld sets up what the subject upgrades, if it upgrades anything.
func (s *scenario) installOld(ctx context.Context) error {
	if s.oldInstall == nil {
		return nil
	}
	run, err := s.machine.Trace(ctx, s.machine.Request("wait-bootstrap", s.oldInstall...))
	if err != nil {
		return err
	}
	s.clusterTook = run.Took
	failure := failureOf("the install of the previous release", run)
	if len(failure) == 0 {
		failure, err = s.unready(ctx)
	}
	if len(failure) > 0 {
		return errors.New("before the first try, " + failure[0].Description)
	}
	return err
}

// awaitOld lets a cluster that a crash has interrupted come back, as an administrator
// would before a retry. If it does not, the retry shows that.
func (s *scenario) awaitOld(ctx context.Context) (err error) {
	if s.oldInstall != nil {
		_, err = s.unready(ctx)
	}
	return err
}
