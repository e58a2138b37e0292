CLASSES = {1: "person", 3: "car", 4: "bicycle", 5: "motorbike", 6: "non-motorised vehicle"}
