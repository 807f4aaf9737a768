formatVersion: 1
rotation: {reaper: none}
intervals: {default/wait-rotation: [10s, 250ms]}
