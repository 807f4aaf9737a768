#!/usr/bin/perl
# A made-up etcd or kube-apiserver, by the name that it is given. It lets the
# tests run many launchers quickly.
use IO::Socket;
$SIG{INT} = sub { exit };
die "unknown flag\n" if grep { /does-not-exist/ } @ARGV;
my $isEtcd = grep { /^--data-dir/ } @ARGV;
my $socket = IO::Socket::INET->new(Listen => 1, LocalPort => $isEtcd ? 2379 : 6443) or die "$!\n";
print STDERR $isEtcd ? "serving client traffic\n" : "Serving securely\n";

# Like the real ones, only sooner, each dies when it loses what it needs.
my ($folder) = map { m{^--(?:data|cert)-dir=(.*)/} } @ARGV;
sleep if $isEtcd and $ENV{ETCD_MAX_SNAPSHOTS} eq "0" and $ENV{ETCD_MAX_WALS} eq "0";
select undef, undef, undef, 0.1 while -d $folder;
