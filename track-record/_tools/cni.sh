# build-cni-plugins copies this beside the plugins, for an entry's script to source.
export CNI_PATH=$PWD/bin CNI_CONTAINERID=pod CNI_NETNS=/run/netns/pod CNI_IFNAME=eth0

# plugin COMMAND TYPE KEYS
plugin() {
	CNI_COMMAND=$1 "bin/$2" <<<'{"cniVersion": "0.4.0", "name": "example", "type": "'"$2"'", '"$3}"
}

set_up_card() {
	# The first namespace leaves a mount on /run/netns.
	ip netns add first
	ip netns delete first
	# One end of a pair stands for a network card.
	ip link add card index 4242 type veth peer name wire
}
