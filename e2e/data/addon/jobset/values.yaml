image: {repository: aftermath.local/jobset, tag: built, pullPolicy: IfNotPresent}
