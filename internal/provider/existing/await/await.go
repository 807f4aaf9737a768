// Package await polls a user's cluster, and says what it was waiting for when
// time runs out.
package await

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/aftermath-e2e/aftermath/e2e/config"
)

// Until calls look until it has no obstacle to name. An error ends the wait.
func Until(ctx context.Context, interval config.Interval, what string, look func(context.Context) (obstacle string, err error)) error {
	limited, cancel := context.WithTimeout(ctx, interval.Timeout)
	defer cancel()
	last := "no answer"
	err := wait.PollUntilContextCancel(limited, interval.Poll, true, func(ctx context.Context) (bool, error) {
		obstacle, err := look(ctx)
		if obstacle != "" && ctx.Err() == nil {
			last = obstacle
		}
		return obstacle == "" && err == nil, err
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("waiting for %s (%s): %w", what, last, ctx.Err())
	case limited.Err() != nil:
		return fmt.Errorf("waited %s for %s: %s", interval.Timeout, what, last)
	}
	return fmt.Errorf("waiting for %s: %w", what, err)
}

// Pending makes an obstacle of a failed request, unless asking again cannot help.
func Pending(err error) (obstacle string, fatal error) {
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		return "", err
	}
	return err.Error(), nil
}
