package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/vishvananda/netlink"

	"github.com/aftermath-e2e/aftermath/internal/machine/probe"
)

// dropDefaultRoutes is a fault for scratch machines. It succeeds only if none is left.
func dropDefaultRoutes(context.Context, probe.None) (probe.None, error) {
	routes, err := defaultRoutes()
	for _, route := range routes {
		route.Flags = 0 // The kernel reports "link down", and refuses to be told it.
		err = errors.Join(err, netlink.RouteDel(&route))
	}
	if err != nil {
		return false, err
	}
	if routes, err = defaultRoutes(); len(routes) > 0 {
		return false, fmt.Errorf("the machine still has the default route %s", routes[0])
	}
	return false, err
}

func defaultRoutes() ([]netlink.Route, error) {
	routes, err := netlink.RouteList(nil, netlink.FAMILY_ALL)
	var defaults []netlink.Route
	for _, route := range routes {
		if route.Dst == nil {
			continue
		}
		if prefix, _ := route.Dst.Mask.Size(); prefix == 0 {
			defaults = append(defaults, route)
		}
	}
	return defaults, err
}
