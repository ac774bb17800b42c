graph [
  node [ id 0 label "cloud" mips 8000 ram 4096 ]
  node [ id 1 label "Besançon" cores 2 ]
  node [ id 2 label "Orléans" ]
  edge [ source 0 target 1 delay "900 µs" bandwidth 100 ]
  edge [ source 0 target 2 delay "1500 µs" bandwidth 50 ]
]
