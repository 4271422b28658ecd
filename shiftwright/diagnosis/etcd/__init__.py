"""What can be told of etcd without running etcdctl."""
