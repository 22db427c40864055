# Stands in for DRA drivers in the sandbox: four GPUs and two fabric channels, which every node
# reaches. A real cluster gets these objects from its drivers, and each GPU is on one node.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: gpu.example.com
spec:
  selectors:
    - cel: { expression: device.driver == "gpu.example.com" }
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: fabric.example.com
spec:
  selectors:
    - cel: { expression: device.driver == "fabric.example.com" }
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: example-gpus
spec:
  driver: gpu.example.com
  pool: { name: gpus, generation: 1, resourceSliceCount: 1 }
  allNodes: true
  devices:
    - { name: gpu-0 }
    - { name: gpu-1 }
    - { name: gpu-2 }
    - { name: gpu-3 }
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata:
  name: example-fabric
spec:
  driver: fabric.example.com
  pool: { name: fabric, generation: 1, resourceSliceCount: 1 }
  allNodes: true
  devices:
    - { name: channel-0 }
    - { name: channel-1 }
