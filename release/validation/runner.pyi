from validation.runner import *
