// Command refuse-once is an NRI plugin that refuses the first sandbox of each pod.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"sync"

	"github.com/containerd/nri/pkg/api"
	"github.com/containerd/nri/pkg/stub"
)

type plugin struct{ seen sync.Map }

func (p *plugin) RunPodSandbox(_ context.Context, pod *api.PodSandbox) error {
	if _, again := p.seen.LoadOrStore(pod.GetUid(), true); again {
		return nil
	}
	// The pod's check reads this, to prove that the plugin was asked.
	return errors.Join(errors.New("not ready for this pod yet"), os.WriteFile("/run/refused/pod", nil, 0o600))
}

func main() {
	connection, err := stub.New(&plugin{})
	if err == nil {
		err = connection.Run(context.Background())
	}
	log.Fatal(err)
}
