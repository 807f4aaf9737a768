package adoption

import (
	"context"
	"strings"

	"github.com/aftermath-e2e/aftermath/internal/harness"
)

// Lifecycle is the record of one Cluster from hand-made Machines to deletion, which
// several requirements judge. It holds no secret.
type Lifecycle struct {
	Evidence
	// Resources is a dump of the namespace once the KCP had come to rest.
	Resources string
	Deletion  Deletion
	// DeletionError says why there is no Deletion to judge.
	DeletionError string
}

// RunLifecycle makes a Cluster and has it adopted. Unless keep is set, it then deletes it.
func RunLifecycle(ctx context.Context, t *harness.Trial, management Management, replicas int, keep bool) (Lifecycle, error) {
	c, evidence, err := adopted(ctx, t, management, replicas)
	if err != nil {
		return Lifecycle{}, err
	}
	life := Lifecycle{Evidence: evidence}
	if life.Resources, err = c.dump(ctx); err != nil || keep {
		return life, err
	}
	if unadopted := evidence.unadopted(); len(unadopted) > 0 {
		life.DeletionError = "the adoption did not come about: " + strings.Join(unadopted, "; ")
	} else if life.Deletion, err = c.delete(ctx); err != nil {
		life.DeletionError = err.Error()
	}
	return life, nil
}

// adopted makes a Cluster, applies step 2, and records what the KCP does until it comes to rest.
func adopted(ctx context.Context, t *harness.Trial, management Management, replicas int) (*cluster, Evidence, error) {
	c, err := newCluster(ctx, t, management, replicas, true)
	if err != nil {
		return nil, Evidence{}, err
	}
	defer t.RLock(ctx, controllerLock)()
	if err := c.addControlPlane(ctx); err != nil {
		return nil, Evidence{}, err
	}
	evidence, err := c.settle(ctx, "wait-adoption", Evidence.unsettled)
	return c, evidence, err
}
