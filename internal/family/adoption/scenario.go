package adoption

import (
	"context"
	"fmt"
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

// ScaleUp has one Machine adopted, and then asks the KCP for more replicas.
func ScaleUp(ctx context.Context, t *harness.Trial, management Management, replicas int) (Evidence, error) {
	c, evidence, err := adopted(ctx, t, management, 1)
	if err != nil {
		return Evidence{}, err
	}
	if faults := evidence.MachinesKept(); len(faults) > 0 {
		return Evidence{}, fmt.Errorf("the adoption did not come about: %s", strings.Join(descriptions(faults), "; "))
	}
	return c.scale(ctx, replicas)
}

// Crash has a Cluster adopted, and kills the KCP controller on the way.
func Crash(ctx context.Context, t *harness.Trial, management Management) (Evidence, error) {
	// The smallest control plane of which a part can be adopted.
	const replicas = 3
	c, err := newCluster(ctx, t, management, replicas, true)
	if err != nil {
		return Evidence{}, err
	}
	return c.adoptWithCrash(ctx)
}

func adopted(ctx context.Context, t *harness.Trial, management Management, replicas int) (*cluster, Evidence, error) {
	c, err := newCluster(ctx, t, management, replicas, true)
	if err != nil {
		return nil, Evidence{}, err
	}
	evidence, err := c.adopt(ctx)
	return c, evidence, err
}
