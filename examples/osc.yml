# For completion in an editor, save `osc schema` as osc.schema.json beside this file.
# yaml-language-server: $schema=osc.schema.json
name: team-a
ose_version: 3.1
num_nodes: 3
flavor: m1.large
volume_size: 20
allow_from: [10.0.0.0/8]
domain: team-a.example.com
repos: ["https://mirror.example.com/ose-{ose_version}"]
users: [joe, alice]
boot_timeout: 15m
vars:
  osm_default_node_selector: region=primary
