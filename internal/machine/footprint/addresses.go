package footprint

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
)

// Addresses gives a pod's own addresses. One on the node's network has none.
func Addresses(pod *corev1.Pod) []netip.Addr {
	var addresses []netip.Addr
	for _, ip := range pod.Status.PodIPs {
		if address, err := netip.ParseAddr(ip.IP); err == nil && !pod.Spec.HostNetwork {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
