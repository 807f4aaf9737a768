package controlplane

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// Discovery follows which resources the API server has.
type Discovery struct {
	API *API

	etag      string
	resources map[groupResource]bool
}

type groupResource struct{ group, resource string }

// Grew reports whether a resource has appeared since the last call.
func (d *Discovery) Grew(ctx context.Context) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.API.server+"/apis", nil)
	if err != nil {
		return false, err
	}
	request.Header.Set("Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
	request.Header.Set("If-None-Match", d.etag)
	response, err := d.API.client.Do(request)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotModified {
		return false, nil
	} else if response.StatusCode != http.StatusOK {
		return false, fmt.Errorf("discovery: %s", response.Status)
	}
	var groups struct {
		Items []struct {
			Metadata struct{ Name string }
			Versions []struct{ Resources []struct{ Resource string } }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&groups); err != nil {
		return false, err
	}
	grew, resources := false, map[groupResource]bool{}
	for _, group := range groups.Items {
		for _, version := range group.Versions {
			for _, resource := range version.Resources {
				name := groupResource{group.Metadata.Name, resource.Resource}
				grew, resources[name] = grew || !d.resources[name], true
			}
		}
	}
	d.etag, d.resources = response.Header.Get("ETag"), resources
	return grew, nil
}
