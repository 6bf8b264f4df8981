from validation.self_test import *
