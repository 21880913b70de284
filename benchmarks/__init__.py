def verdict(value, target):
    return f"target {target:g}{'' if value <= target else '  MISSED'}"
