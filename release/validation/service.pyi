from validation.service import *
