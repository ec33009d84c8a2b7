from stackc.inspect.image.found import python_package

read = python_package("deepspeed", "deepspeed")
