# A model whose workers must sit close together. Each model instance, a leader and two workers, gets
# one rack. All instances and their router get one zone, and one block if there is room.
#
#   coppice sandbox -f examples/topology.yaml
#
# The sandbox has the binding grove-topology already: racks of 4 nodes, blocks of 8, zones of 16.
# docs/topology.md shows how to write one for your cluster.
apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata:
  name: packed
spec:
  replicas: 1
  template:
    topologyConstraint:
      topologyName: grove-topology
      pack: { required: zone, preferred: block }

    cliques:
      - name: router
        spec:
          roleName: router
          replicas: 1
          podSpec:
            containers:
              - name: router
                image: registry.example.com/chat/router:1.0
                resources:
                  requests: { cpu: "2", memory: 4Gi }

      - name: leader
        spec:
          roleName: leader
          replicas: 1
          podSpec: &engine
            containers:
              - name: engine
                image: registry.example.com/chat/engine:1.0
                resources:
                  limits: { nvidia.com/gpu: 8 }

      - name: worker
        spec:
          roleName: worker
          replicas: 2
          podSpec: *engine

    podCliqueScalingGroups:
      - name: model
        cliqueNames: [leader, worker]
        replicas: 2
        minAvailable: 1
        topologyConstraint:
          pack: { required: rack }
