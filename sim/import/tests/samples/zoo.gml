# The network of zoo.graphml.
Creator "edgeplace"
graph [
  label "Quirks [all]"
  node [ id 0 label "St. Anna" Latitude 0 Longitude 0.0 ]
  node [ id 1 label "Br&#252;gge" Latitude 0 Longitude 9.0 ]
  node [ id 2 label "Brügge" Latitude 0 Longitude 0.9e1 ]
  node [ id 3 label "None" hyperedge 1 ]
  node [
    id 4
    label "Edge"
    Latitude -0.0
    Longitude 27
    graphics [ fill "#ff0000" ]
  ]
  edge [ source 0 target 1 LinkSpeedRaw 10000000000.0 ]
  edge [ source 1 target 0 LinkLabel "2.5 Gbps" ]
  edge [ source 1 target 2 LinkLabel "OC-3" ]
  edge [ source 1 target 3 LinkLabel "Dark fibre" ]
  edge [ source 3 target 4 id "e3" ]
  edge [ source 4 target 4 ]
  edge [ source 0 target 5 ]
  node [ id 5 label "R&amp;D -> lab" ]
  node [ id 6 label "Island" Latitude 18 Longitude 27 ]
]
